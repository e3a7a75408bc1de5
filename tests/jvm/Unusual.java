import java.nio.file.*;
import org.objectweb.asm.*;

/** Writes classes that javac would not, as NAME.class. Each has `static int step(int)`. */
public class Unusual implements Opcodes {
    interface Body {
        void write(MethodVisitor code, Label a, Label b, Label c);
    }

    static void write(String name, int version, Body body) throws Exception {
        ClassWriter writer = new ClassWriter(version < V1_6 ? ClassWriter.COMPUTE_MAXS : ClassWriter.COMPUTE_FRAMES);
        writer.visit(version, ACC_PUBLIC, "guests/" + name, null, "java/lang/Object", null);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "step", "(I)I", null, null);
        body.write(code, new Label(), new Label(), new Label());
        code.visitVarInsn(ILOAD, 0);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
        Files.write(Path.of(name + ".class"), writer.toByteArray());
    }

    static void divide(MethodVisitor code, int divisor) {
        code.visitVarInsn(ILOAD, 0);
        code.visitIntInsn(BIPUSH, divisor);
        code.visitInsn(IDIV);
        code.visitVarInsn(ISTORE, 0);
    }

    public static void main(String[] arguments) throws Exception {
        write("Subroutine", V1_4, (code, subroutine, end, unused) -> { // 2 + 1 + 2 * 6 + 2 instructions
            code.visitJumpInsn(JSR, subroutine);
            code.visitJumpInsn(JSR, subroutine);
            code.visitJumpInsn(GOTO, end);
            code.visitLabel(subroutine);
            code.visitVarInsn(ASTORE, 300);
            divide(code, 2);
            code.visitVarInsn(RET, 300);
            code.visitLabel(end);
        });
        write("FallsIntoHandler", V17, (code, start, handler, unused) -> { // 4 + 1 + 1 + 2
            code.visitTryCatchBlock(start, handler, handler, null);
            code.visitLabel(start);
            divide(code, 1);
            code.visitInsn(ACONST_NULL);
            code.visitLabel(handler);
            code.visitInsn(POP);
        });
        write("Huge", V17, (code, a, b, c) -> {
            for (int i = 0; i < 12000; i++)
                divide(code, 1);
        });
    }
}
