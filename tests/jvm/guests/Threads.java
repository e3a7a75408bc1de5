package guests;

import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Threads platform|virtual COUNT blocked|running: each works, and every tenth is still inside at System.exit(). */
public class Threads {
    static final ConcurrentLinkedQueue<Thread> STAYING = new ConcurrentLinkedQueue<>();
    static volatile long sink;

    static long work(int id, int steps) {
        long sum = 0;
        for (int i = 0; i < steps; i++) {
            if (i % 50 == id % 50)
                Thread.yield();
            try {
                sum += i % 3 == 0 ? id : 1000 / (i - 7);
            } catch (ArithmeticException once) {
                sum--;
            }
        }
        return sum;
    }

    static void spin() {
        for (int i = 0;; i++)
            sink += i % 3 == 0 ? work(-1, 5) : 1;
    }

    static void stay(int depth, CountDownLatch arrived, boolean running) {
        if (depth > 0)
            stay(depth - 1, arrived, running);
        if (!running)
            STAYING.add(Thread.currentThread());
        arrived.countDown();
        if (running)
            spin();
        new Semaphore(0).acquireUninterruptibly();
    }

    static synchronized void neverEntered() {
        sink++;
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state)
            LockSupport.parkNanos(1_000_000);
    }

    static synchronized void exitWithMonitorHeld() {
        Thread blocked = new Thread(Threads::neverEntered, "blocked");
        blocked.start();
        await(blocked, Thread.State.BLOCKED);
        System.exit(0);
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[1]);
        CountDownLatch arrived = new CountDownLatch(count);
        ExecutorService virtual = arguments[0].equals("virtual")
            ? (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null) : null;

        for (int i = 0; i < count; i++) {
            int id = i;
            Runnable task = () -> {
                sink = work(id, 200);
                if (id % 10 == 0)
                    stay(id % 7, arrived, arguments[2].equals("running"));
                arrived.countDown();
            };
            if (virtual != null)
                virtual.execute(task);
            else
                new Thread(task, "a worker with a long name " + i).start();
        }
        arrived.await();
        for (Thread thread : STAYING)
            await(thread, Thread.State.WAITING);
        Thread.sleep(200);
        exitWithMonitorHeld();
    }
}
