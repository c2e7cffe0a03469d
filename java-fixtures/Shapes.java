import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

/** Objects whose sizes follow from arithmetic. All their fields are references. */
public class Shapes {
    static class Box { Object first; Object second; }
    static final class Owner extends Box {}
    static final class Joint extends Box {}
    static final class Left extends Box {}
    static final class Right extends Box {}
    static final class Ring extends Box {}
    static final class OnlyWeak extends Box {}
    static final class OnlyPhantom extends Box {}
    static final class OnlySoft extends Box {}
    static final class AlsoSoftOwner extends Box {}
    static final class FinalizableOwner extends Box {}
    static final class OnlyOnStack extends Box {}
    static final class BesideReferent extends Box {}
    static final class Cell extends Box {}
    static final class InClassValue extends Box {}
    static final class NeverMade extends Box {}

    @SuppressWarnings({"deprecation", "removal"})
    static class Finalizable extends Box {
        /** Never returns, so the count stays the same whether or not a collection has run. */
        @Override protected void finalize() { Console.holdForever(this, new CountDownLatch(1)); }
    }
    static final class OnlyFinalizable extends Finalizable {}

    // JVMTI numbers these constants before the fields of Reference.
    interface Base { Object A = "a"; int B = 2; }
    interface Derived extends Base { Object C = "c"; }
    static final class NumberedWeak extends WeakReference<Object> implements Derived, Base {
        Object strong;
        NumberedWeak(Object referent) { super(referent); }
    }
    static final class NumberedSoft extends SoftReference<Object> implements Derived {
        NumberedSoft(Object referent) { super(referent); }
    }

    static final class PerClass extends ClassValue<Object> {
        @Override protected Object computeValue(Class<?> type) { return fill(new InClassValue(), new byte[320]); }
    }

    /** Only its call site holds the lambda. */
    static final class CallSiteOwner {
        static int call() {
            IntSupplier constant = () -> 7;
            return constant.getAsInt();
        }
    }

    static final class Capturer {
        static IntSupplier capture(byte[] bytes) { return () -> bytes.length; }
    }

    static final Owner[] OWNERS = new Owner[100];
    static final List<Object> KEPT = new ArrayList<>();
    static final PerClass PER_CLASS = new PerClass();

    static <T extends Box> T fill(T box, Object first) {
        box.first = first;
        return box;
    }

    static void strongShapes() {
        for (int i = 0; i < OWNERS.length; i++) OWNERS[i] = fill(new Owner(), new byte[1024]);
        byte[] joint = new byte[4096];
        KEPT.add(fill(new Joint(), joint));
        KEPT.add(fill(new Joint(), joint));
        byte[] shared = new byte[8192];
        KEPT.add(fill(new Left(), shared));
        KEPT.add(fill(new Right(), shared));

        Ring ring = fill(new Ring(), fill(new Ring(), new Ring()));
        Ring last = (Ring) ((Ring) ring.first).first;
        last.first = ring;
        last.second = new byte[256];
        KEPT.add(ring);

        Cell[][] grid = new Cell[2][8];
        grid[1][3] = new Cell();
        KEPT.add(grid);
        KEPT.add(Capturer.capture(new byte[512]));
        KEPT.add(NeverMade.class);
    }

    static void referenceShapes() {
        KEPT.add(new WeakReference<>(new OnlyWeak()));
        KEPT.add(new PhantomReference<>(new OnlyPhantom(), new ReferenceQueue<>()));
        KEPT.add(new SoftReference<>(fill(new OnlySoft(), new byte[128])));
        KEPT.add(new NumberedSoft(fill(new OnlySoft(), new byte[128])));
        NumberedWeak weak = new NumberedWeak(new OnlyWeak());
        weak.strong = new BesideReferent();
        KEPT.add(weak);

        byte[] cached = new byte[2048];
        KEPT.add(fill(new AlsoSoftOwner(), cached));
        KEPT.add(new SoftReference<>(cached));
        KEPT.add(new NumberedSoft(cached));
        KEPT.add(fill(new FinalizableOwner(), fill(new Finalizable(), new byte[640])));
        fill(new OnlyFinalizable(), new byte[64]);
    }

    static void loaderShapes() {
        for (int instances : new int[] {3, 5}) {
            Class<?> twin = Forge.define("Twin", "field");
            for (int i = 0; i < instances; i++) KEPT.add(Forge.instance(twin, null));
        }
        Object inner = Forge.instance(Forge.define("Größe数据𝒳", "field"), null);
        KEPT.add(Forge.instance(Forge.define("Red\u001b\n\"", "größe"), inner));
        PER_CLASS.get(Left.class);
        CallSiteOwner.call();
    }

    public static void main(String[] args) throws Exception {
        strongShapes();
        referenceShapes();
        loaderShapes();
        CountDownLatch holding = new CountDownLatch(1);
        Console.daemon("hölder 数", () -> Console.holdForever(fill(new OnlyOnStack(), new byte[960]), holding));
        holding.await();
        Console.serve(line -> line);
    }
}
