import java.util.Collections;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Two lines that keep 32,768,000 bytes each. With "threads", each task has a thread of its own. With "pool", the
 * lines keep arrays of very different sizes, amid garbage.
 */
public class Tasks {
    static final Queue<Object> KEPT = new ConcurrentLinkedQueue<>();
    static volatile Object sink;

    static Object first(int arrays) { byte[][] all = new byte[arrays][]; for (int i = 0; i < arrays; i++) all[i] = new byte[16384 / arrays - 16]; return all; }
    static Object second(int arrays) { byte[][] all = new byte[arrays][]; for (int i = 0; i < arrays; i++) all[i] = new byte[16384 / arrays - 16]; return all; }

    static void keepOnOwnThreads() throws InterruptedException {
        for (int i = 0; i < 2000; i++) {
            Thread thread = new Thread(() -> Collections.addAll(KEPT, first(16), second(16)));
            thread.start();
            thread.join();
        }
    }

    static void keepInPool() throws InterruptedException {
        ExecutorService pool = Executors.newFixedThreadPool(100);
        for (int round = 0; round < 200; round++) {
            boolean keeps = round % 10 == 0;
            Callable<Object> task = () -> sink = keeps ? Collections.addAll(KEPT, first(64), second(1)) : new Object[] {first(64), second(1)};
            pool.invokeAll(Collections.nCopies(100, task));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("threads")) keepOnOwnThreads();
        else keepInPool();
        Console.serve(line -> line);
    }
}
