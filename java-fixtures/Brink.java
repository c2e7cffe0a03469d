import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** A JVM close to the end of its memory, in the way that its argument names. Some ways wait for a line first. */
public class Brink {
  static final class Wrapper {
    byte[] payload;
  }

  static final class Scratch {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z;
  }

  static final List<Object> KEPT = new LinkedList<>();
  static volatile Object sink;
  static volatile boolean waiting;
  static long total;

  /** Run with -XX:CompileCommand=dontinline for this method, so that its callers' objects are optimised away. */
  static void pause(int frames, CountDownLatch holding) {
    if (frames > 0) {
      withScratch(frames - 1, holding);
    } else if (waiting) {
      Console.holdForever(null, holding);
    }
  }

  static void withScratch(int frames, CountDownLatch holding) {
    Scratch scratch = new Scratch();
    scratch.a = frames;
    pause(frames, holding);
    total += scratch.a;
  }

  static void withWrapper(int bytes, CountDownLatch holding) {
    Wrapper wrapper = new Wrapper();
    sink = wrapper.payload = new byte[bytes];
    sink = null;
    pause(0, holding);
    sink = wrapper.payload;
  }

  static void holdInCompiledFrames(boolean deep) throws InterruptedException {
    CountDownLatch holding = new CountDownLatch(1);
    Thread hot = new Thread(null, () -> {
      for (int i = 0; i <= 100_000; i++) {
        waiting = i == 100_000;
        if (deep) withScratch(waiting ? 8000 : 2, holding);
        else withWrapper(waiting ? 30_000_000 : 8, holding);
      }
    }, "hot", 32 << 20);
    hot.setDaemon(true);
    hot.start();
    holding.await();
  }

  static void fillUntilFree(long bytes) {
    Runtime runtime = Runtime.getRuntime();
    do {
      for (int i = 0; i < 4; i++) KEPT.add(new byte[64 << 10]);
      System.gc();
    } while (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() > bytes);
  }

  static void leak(int bytes) {
    byte[] row = new byte[bytes];
    synchronized (KEPT) {
      KEPT.add(row);
    }
  }

  static long parkDeep(int frames, long a, long b) {
    if (frames == 0) LockSupport.parkNanos(1_000_000);
    return frames == 0 ? 0 : parkDeep(frames - 1, a + 1, b + 2) + a + b;
  }

  static String act(String way) {
    if (way.equals("park")) {
      Parked.start(() -> parkDeep(60_000, 1, 2));
      return "parked";
    }
    if (way.equals("pool")) {
      for (int i = 0; i < 100; i++) {
        Console.daemon("pool-" + i, () -> {
          for (; ; leak(1000)) LockSupport.parkNanos(500_000_000);
        });
      }
    }
    // Large rows at the end, where small ones would keep the collector busy for minutes before it gives up.
    Runtime runtime = Runtime.getRuntime();
    while (true) leak(runtime.totalMemory() - runtime.freeMemory() < runtime.maxMemory() * 0.8 ? 1000 : 4 << 20);
  }

  public static void main(String[] args) throws Exception {
    String way = args[0];
    if (way.equals("hidden") || way.equals("rebuild")) holdInCompiledFrames(way.equals("rebuild"));
    if (way.equals("park")) Parked.start(() -> {});
    if (way.equals("rebuild") || way.equals("park")) fillUntilFree(1 << 20);
    if (way.equals("server")) DeepWork.start(200, 100);
    if (way.equals("classes")) {
      List<Object> classes = new ArrayList<>();
      for (int i = 0; i < 50_000; i++) classes.add(Forge.instance(Forge.define("Made" + i, "field"), null));
      sink = classes;
    }
    Console.serve(line -> line.equals("go") ? act(way) : line);
  }
}
