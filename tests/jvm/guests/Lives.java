package guests;

import java.lang.instrument.*;
import java.nio.file.*;

/** Lives WHAT: what a class or a JVM can go through. It is also an agent, to retransform itself with. */
public class Lives {
    static Instrumentation instrumentation;

    public static void premain(String unused, Instrumentation given) {
        instrumentation = given;
    }

    public static int step(int n) {
        return n % 2 == 0 ? n / 2 : 3 * n + 1;
    }

    void overridable() {}

    static void steps() {
        for (int i = 0; i < 1000; i++)
            step(i);
    }

    static class Late {
        static int value = step(7);
    }

    static int late() {
        return Late.value;
    }

    static int divide(int by) {
        return 1 / by;
    }

    static Class<?> define(byte[] bytes) {
        return new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
    }

    public static void main(String[] arguments) throws Exception {
        steps();
        switch (arguments[0]) {
        case "retransform" -> {
            instrumentation.retransformClasses(Lives.class, Thread.class);
            steps();
            if (arguments.length > 1)
                System.exit(0);
        }
        case "define" -> { // Each file in a loader of its own.
            for (int i = 1; i < arguments.length; i++) {
                try {
                    System.out.println(define(Files.readAllBytes(Path.of(arguments[i]))).getMethod("step", int.class).invoke(null, 7));
                } catch (LinkageError error) {
                    System.out.println(error);
                }
            }
        }
        case "spawn" -> System.exit(new ProcessBuilder(arguments[1], "-cp", "classes", "guests.Lives", "end").start().waitFor());
        case "wait" -> {
            for (int i = 0; i < 5; i++)
                new Lives().overridable();
            System.out.println(ProcessHandle.current().pid());
            Thread.sleep(100_000);
        }
        case "initialise" -> late();
        case "divide" -> {
            try {
                divide(0);
            } catch (ArithmeticException expected) {
            }
        }
        default -> {}
        }
    }
}
