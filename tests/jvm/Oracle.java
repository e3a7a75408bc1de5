import java.io.*;
import java.lang.instrument.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/**
 * An agent that shares nothing with iprof's: with ASM, it puts a count before every instruction of the classes whose
 * names begin with its argument. At exit it writes each method's total to oracle.tsv.
 *
 * <p>A count is a call, and two instructions. With -Doracle.inline=true it is seven instructions that cannot overflow
 * the stack, and is right for one thread only.
 */
public class Oracle implements ClassFileTransformer, Opcodes {
    public static final long[] PLAIN = new long[1 << 17];
    static final AtomicLongArray ATOMIC = new AtomicLongArray(PLAIN.length);
    static final List<String> NAMES = new ArrayList<>();
    static String prefix;

    public static void count(int method) {
        ATOMIC.getAndIncrement(method);
    }

    public static void premain(String argument, Instrumentation instrumentation) {
        prefix = argument.replace('.', '/');
        instrumentation.addTransformer(new Oracle(), Boolean.getBoolean("oracle.last"));
        Runtime.getRuntime().addShutdownHook(new Thread(Oracle::write));
    }

    static synchronized void write() {
        Map<String, Long> totals = new TreeMap<>();
        for (int i = 0; i < NAMES.size(); i++)
            totals.merge(NAMES.get(i), PLAIN[i] + ATOMIC.get(i), Long::sum);
        try (PrintWriter out = new PrintWriter("oracle.tsv", "UTF-8")) {
            totals.forEach((name, total) -> out.print(total > 0 ? name + "\t" + total + "\n" : ""));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static synchronized int register(ClassNode owner, MethodNode method) {
        String parameters = Arrays.stream(Type.getArgumentTypes(method.desc)).map(Type::getClassName).collect(Collectors.joining(", "));
        NAMES.add(owner.name.replace('/', '.') + "." + method.name + "(" + parameters + ")" + ((method.access & ACC_BRIDGE) != 0 ? " bridge" : ""));
        return NAMES.size() - 1;
    }

    static InsnList counting(int method) {
        InsnList code = new InsnList();
        code.add(new LdcInsnNode(method));
        if (!Boolean.getBoolean("oracle.inline")) {
            code.add(new MethodInsnNode(INVOKESTATIC, "Oracle", "count", "(I)V"));
            return code;
        }
        code.insert(new FieldInsnNode(GETSTATIC, "Oracle", "PLAIN", "[J"));
        for (int opcode : new int[] {DUP2, LALOAD, LCONST_1, LADD, LASTORE})
            code.add(new InsnNode(opcode));
        return code;
    }

    /** A frame names an uninitialised object by the label of its `new`, which a count must not come after. */
    static Object relabel(InsnList code, Map<LabelNode, LabelNode> moved, Object type) {
        if (!(type instanceof LabelNode label))
            return type;
        return moved.computeIfAbsent(label, old -> {
            AbstractInsnNode creation = old;
            while (creation.getOpcode() != NEW)
                creation = creation.getNext();
            code.insertBefore(creation, new LabelNode());
            return (LabelNode) creation.getPrevious();
        });
    }

    static void instrument(ClassNode owner, MethodNode method) {
        int id = register(owner, method);
        AbstractInsnNode[] original = method.instructions.toArray();
        Map<LabelNode, LabelNode> moved = new HashMap<>();

        for (AbstractInsnNode node : original)
            if (node.getOpcode() >= 0)
                method.instructions.insertBefore(node, counting(id));
        for (AbstractInsnNode node : original) {
            if (node instanceof FrameNode frame) {
                frame.local.replaceAll(type -> relabel(method.instructions, moved, type));
                frame.stack.replaceAll(type -> relabel(method.instructions, moved, type));
            }
        }
        method.maxStack += 6;
    }

    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (name == null || !name.startsWith(prefix))
            return null;
        try {
            return instrument(bytes, new HashSet<>());
        } catch (Throwable error) {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        }
    }

    /** Methods that would outgrow the format are left alone, and named on stderr. */
    static byte[] instrument(byte[] bytes, Set<String> skipped) {
        byte[] readable = bytes.clone();
        ClassNode owner = new ClassNode();
        ClassWriter writer = new ClassWriter(0);

        readable[7] = (byte) Math.min(bytes[7], V17); // Debian's ASM refuses versions that are newer than itself.
        new ClassReader(readable).accept(owner, ClassReader.EXPAND_FRAMES);
        for (MethodNode method : owner.methods)
            if (!skipped.contains(method.name + method.desc))
                instrument(owner, method);
        owner.accept(writer);
        try {
            byte[] result = writer.toByteArray();
            result[7] = bytes[7];
            return result;
        } catch (MethodTooLargeException error) {
            System.err.println("oracle: too large: " + owner.name.replace('/', '.') + "." + error.getMethodName());
            skipped.add(error.getMethodName() + error.getDescriptor());
            return instrument(bytes, skipped);
        }
    }
}
