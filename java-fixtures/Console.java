import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;

/** How a fixture talks to its test: it prints "ready", answers each line, and exits when its input ends. */
final class Console {
    private static volatile long longestStall;

    private Console() {}

    static void serve(UnaryOperator<String> answer) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null; ) {
            if (line.equals("exit")) break;
            System.out.println(answer.apply(line));
        }
        System.exit(0);
    }

    /** Answers each line as Shop does, with the longest stall in milliseconds since the line before. */
    static void serveStalls() throws IOException {
        watchStalls();
        serve(line -> takeLongestStall());
    }

    static void watchStalls() {
        daemon("ticker", () -> {
            for (long last = System.nanoTime(); ; ) {
                LockSupport.parkNanos(1_000_000);
                long now = System.nanoTime();
                longestStall = Math.max(longestStall, now - last);
                last = now;
            }
        });
    }

    static String takeLongestStall() {
        LockSupport.parkNanos(20_000_000); // Lets the ticker record a stall that has just ended.
        long stall = longestStall;
        longestStall = 0;
        return String.valueOf(stall / 1e6);
    }

    static void daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Blocks for good, with {@code held} on this thread's stack. */
    static void holdForever(Object held, CountDownLatch holding) {
        holding.countDown();
        while (true) {
            LockSupport.park();
            if (Thread.interrupted()) System.out.println(held);
        }
    }
}
