import java.util.concurrent.CountDownLatch;

/** Threads that wait deep in their stacks. Arguments: how many threads, and how many frames each. */
public class DeepStacks {
    static int descend(int frames, Object local, CountDownLatch holding) {
        if (frames == 0) Console.holdForever(local, holding);
        return descend(frames - 1, new Object[] {local}, holding) + local.hashCode();
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]);
        int frames = Integer.parseInt(args[1]);
        CountDownLatch holding = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) Console.daemon("deep-" + i, () -> descend(frames, "", holding));
        holding.await();
        Console.serveStalls();
    }
}
