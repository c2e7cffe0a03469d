import java.util.Random;

/** A heap in which nearly every object has several referrers, at random. Arguments: how many objects, and "list" for one ring instead. */
public class Web {
    static class Knot { Knot a; Knot b; Knot c; }
    static final class Red extends Knot {}
    static final class Green extends Knot {}
    static final class Blue extends Knot {}

    static Knot start;

    static Knot weave(int count, boolean list) {
        Random random = new Random(1);
        Knot[] knots = new Knot[count];
        for (int i = 0; i < count; i++) {
            int colour = random.nextInt(3);
            knots[i] = colour == 0 ? new Red() : colour == 1 ? new Green() : new Blue();
        }
        for (int i = 0; i < count; i++) {
            knots[i].a = knots[(i + 1) % count];
            if (list) continue;
            knots[i].b = knots[random.nextInt(count)];
            knots[i].c = knots[random.nextInt(count)];
        }
        return knots[0];
    }

    public static void main(String[] args) throws Exception {
        start = weave(Integer.parseInt(args[0]), args.length > 1);
        Console.serveStalls();
    }
}
