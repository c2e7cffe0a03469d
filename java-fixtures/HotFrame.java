import java.util.concurrent.CountDownLatch;

/** A compiled frame that holds an object only through another, which the JIT compiler optimises away. */
public class HotFrame {
    static final class Payload {}
    static final class Wrapper { Payload payload; }

    static volatile Object sink;
    static volatile boolean waiting;

    static void call(CountDownLatch holding) {
        Wrapper wrapper = new Wrapper();
        sink = wrapper.payload = new Payload();
        sink = null;
        pause(holding);
        sink = wrapper.payload;
    }

    /** Run with -XX:CompileCommand=dontinline for this class, so that waiting does not deoptimise the caller. */
    static void pause(CountDownLatch holding) {
        if (waiting) Console.holdForever(null, holding);
    }

    /** Returns once the frame is there. */
    static void start() throws InterruptedException {
        CountDownLatch holding = new CountDownLatch(1);
        Console.daemon("hot", () -> {
            for (int i = 0; i < 50_000; i++) call(holding);
            waiting = true;
            call(holding);
        });
        holding.await();
    }

    public static void main(String[] args) throws Exception {
        start();
        Console.serve(line -> line);
    }
}
