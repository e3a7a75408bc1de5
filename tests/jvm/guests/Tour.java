package guests;

import java.io.*;
import java.util.*;
import java.util.function.*;

/** Every shape of code that the rewriter treats specially. What it prints must not change under the agent. */
public class Tour {
    static class Base {
        Base(int value) {
            if (value == 3)
                throw new IllegalArgumentException("in super()");
        }

        int area() { return 1; }
        int perimeter() { return 4; }
        static int inherited() { return 7; }
    }

    static class Derived extends Base implements Comparable<Derived>, Serializable {
        final long wide;

        Derived(int value, Object before) {
            super(value % 2 == 0 ? before.hashCode() * 0 : new Base(value == 5 ? 3 : 0).perimeter() + value - 4);
            wide = 10 / (value - 7);
        }

        @Override int area() { return 2; }
        public int compareTo(Derived other) { return Long.compare(wide, other.wide); }
    }

    static class Broken {
        static int value = Integer.parseInt("x");
    }

    static final Object LOCK = new Object();
    static int cleanups;
    int[] cells = new int[4];
    Tour next;

    static int loopAtEntry(int n) {
        do
            n -= 3;
        while (n > 0);
        return n;
    }

    static int switches(int n) {
        int dense = switch (n % 5) { case 0, 1 -> 1; case 2 -> 10 / (n - 2); default -> 3; };
        switch (n * 1000) {
        case -5: return 0;
        case 4000: dense++;
        case 700000: dense++;
        }
        return dense + switch ("k" + n % 3) { case "k0" -> 1; case "k1" -> 2; default -> 3; };
    }

    static int locked(int[] cells, int n) {
        synchronized (LOCK) {
            while (n > 5)
                n -= 2;
            synchronized (cells) {
                return cells[n];
            }
        }
    }

    synchronized int chain(int n) {
        try {
            return n % 7 == 0 ? next.cells[0] : (cells[n % 6] += n);
        } catch (ArrayIndexOutOfBoundsException outside) {
            throw new IllegalStateException(outside);
        } finally {
            cleanups++;
        }
    }

    static Object uninitialised(int n) {
        return new StringBuilder(n % 2 == 0 ? "even" : new String(n % 3 == 0 ? null : "odd".toCharArray()));
    }

    static double wide(long a, double b, int n) {
        long[][] table = new long[2][n % 4 - 1];
        n += 1000;
        return table[1][0] = table[0][0] += a / (n % 3) + (long) b;
    }

    static long attempt(int n, IntToLongFunction action) {
        try {
            return action.applyAsLong(n);
        } catch (RuntimeException | LinkageError error) {
            if (n < 8)
                error.printStackTrace(System.out);
            return -1;
        }
    }

    static long round(Tour tour, int i) {
        return loopAtEntry(i % 10) + attempt(i, Tour::switches) + attempt(i, n -> locked(tour.cells, n % 9)) +
            attempt(i, tour::chain) + attempt(i, n -> uninitialised(n).toString().length()) +
            attempt(i, n -> (long) wide(n, 0.5, n)) + attempt(i, n -> new Derived(n % 9, n % 4 == 0 ? null : LOCK).area()) +
            new Base(0).area() + new Base(0).perimeter() + Derived.inherited();
    }

    public static void main(String[] arguments) throws Exception {
        Tour tour = new Tour();
        long sum = attempt(0, n -> Broken.value) + attempt(8, n -> Broken.value);

        for (int i = 0; i < Integer.parseInt(arguments[0]); i++)
            sum += round(tour, i);
        System.out.println(sum + " " + cleanups + " " + new TreeSet<>(List.of(new Derived(1, LOCK), new Derived(9, LOCK))).size());
        System.out.println(ObjectStreamClass.lookup(Derived.class).getSerialVersionUID());
        System.exit(3);
    }
}
