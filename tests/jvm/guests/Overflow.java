package guests;

/** Overflows the stack, from many starting depths so that each call in a method gets to be the one that fails. */
public class Overflow {
    static final Object LOCK = new Object();
    static int open, sink;

    static class Link {
        final Link next;

        Link(int n) { next = n % 3 == 0 ? new Link(n + 1) : new Link(n + 2); }
    }

    static int leaf(int n) { return n % 2 == 0 ? n : n > 9 ? 1 : 2; }

    static int plain(int n) { return leaf(n) + (n % 3 == 0 ? plain(n + 1) : 1 + plain(n + 2)); }

    static void cleaning(int n) {
        try {
            open++;
            synchronized (LOCK) {
                cleaning(n + 1);
            }
        } finally {
            open--;
        }
    }

    static int catching(int n) {
        try {
            return catching(n + 1) + leaf(n);
        } catch (StackOverflowError deepest) {
            return n % 2 == 0 ? sink++ : leaf(n);
        }
    }

    static void from(int depth, int kind) {
        if (depth > 0)
            from(depth - 1, kind);
        else if (kind == 0)
            plain(0);
        else if (kind == 1)
            cleaning(0);
        else if (kind == 2)
            catching(0);
        else
            new Link(0);
    }

    public static void main(String[] arguments) {
        int overflows = 0;

        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            try {
                from(i / 4 % 23, i % 4);
            } catch (StackOverflowError expected) {
                overflows++;
            }
        }
        System.out.println(overflows + " overflows, " + open + " left open");
    }
}
