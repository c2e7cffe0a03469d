import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Fills, empties and exhausts its memory, as each line of its input says. An argument is done at once. */
public class Exhaust {
    static final class Row { final byte[] data = new byte[10_000]; }

    public static final class Generated {}

    static final List<Row> KEPT = new ArrayList<>();
    static volatile Object sink;

    /** What it leaks is held by this frame alone. */
    static void readAll() {
        List<Row> rows = new ArrayList<>();
        while (rows.add(new Row())) continue;
    }

    static void failTogether() throws InterruptedException {
        CountDownLatch go = new CountDownLatch(1);
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                try {
                    go.await();
                    sink = new long[100 << 20];
                } catch (InterruptedException | OutOfMemoryError expected) {
                    sink = null;
                }
            });
            threads[i].start();
        }
        go.countDown();
        for (Thread thread : threads) thread.join();
    }

    static void perform(String line) throws InterruptedException {
        String[] words = line.split(" ");
        switch (words[0]) {
            case "heap": readAll(); break;
            case "array": sink = new byte[Integer.MAX_VALUE]; break;
            case "together": failTogether(); break;
            case "thread": new Thread(null, () -> {}, "huge", 1L << 50).start(); break;
            case "metaspace":
                List<Class<?>> classes = new ArrayList<>();
                while (classes.add(Redeployer.deploy("Exhaust$Generated"))) continue;
                break;
            case "keep":
                int wanted = Integer.parseInt(words[1]);
                while (KEPT.size() < wanted) KEPT.add(new Row());
                KEPT.subList(wanted, KEPT.size()).clear();
                break;
            case "garbage": for (int i = 0; i < 50_000; i++) sink = new Row(); break;
            case "gc": System.gc(); break;
            default: break;
        }
    }

    static String answer(String line) {
        try {
            perform(line);
            return "done";
        } catch (InterruptedException | OutOfMemoryError failure) {
            return "caught";
        }
    }

    public static void main(String[] args) throws Exception {
        for (String line : args) perform(line);
        Console.serve(Exhaust::answer);
    }
}
