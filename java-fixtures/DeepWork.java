import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/**
 * A server's threads: each goes down a deep stack, waits a little, and comes back. Each has one token, which is in
 * an array or else held only by a wrapper that the JIT compiler optimises away.
 */
final class DeepWork {
  static final class Token {}

  static final class Wrapper {
    Token token;
  }

  static volatile Object sink;

  private DeepWork() {}

  static int descend(int frames, long waitNanos) {
    if (frames > 0) return descend(frames - 1, waitNanos) + 1;
    sink = new byte[200];
    if (waitNanos > 0) LockSupport.parkNanos(waitNanos);
    return 0;
  }

  static void serve(AtomicReferenceArray<Token> tokens, int own, int frames, long waitNanos) {
    Wrapper wrapper = new Wrapper();
    wrapper.token = tokens.getAndSet(own, null);
    descend(frames, waitNanos);
    tokens.set(own, wrapper.token);
  }

  static void start(int threads, int frames) throws InterruptedException {
    AtomicReferenceArray<Token> tokens = new AtomicReferenceArray<>(threads);
    for (int i = 0; i < threads; i++) tokens.set(i, new Token());
    for (int i = 0; i < 50_000; i++) serve(tokens, 0, 5, i % 1000 == 0 ? 1 : 0); // Has it compiled.
    CountDownLatch started = new CountDownLatch(threads);
    for (int i = 0; i < threads; i++) {
      int own = i;
      Console.daemon("request-" + i, () -> {
        serve(tokens, own, frames, 1);
        started.countDown();
        while (true) serve(tokens, own, frames, threads * 500_000L);
      });
    }
    started.await();
  }
}
