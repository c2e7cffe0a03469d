import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.IntConsumer;

/**
 * A server that leaks small objects into one collection. Arguments: its shape, and then "busy" for traffic. A line
 * with a percentage fills the heap that far, "add N" adds that many records, and "go" runs out of memory.
 */
public class Hoard {
  static final class Event {
    long time;
  }

  static final class Order {
    final List<Line> lines = new ArrayList<>(4);
  }

  static final class Line {
    Order order;
  }

  static Object LEAK;
  static int added;
  static volatile Object sink;

  static IntConsumer intoMap(Map<String, String> map) {
    LEAK = map;
    return i -> Hoard.<Map<String, String>>cast(LEAK).put("key-" + i, "value-" + i);
  }

  static IntConsumer intoQueue(Queue<Event> queue) {
    LEAK = queue;
    return i -> Hoard.<Queue<Event>>cast(LEAK).add(new Event());
  }

  static void addOrder(int unused) {
    Order order = new Order();
    for (int i = 0; i < 4; i++) {
      Line line = new Line();
      line.order = order;
      order.lines.add(line);
    }
    Hoard.<List<Order>>cast(LEAK).add(order);
  }

  @SuppressWarnings("unchecked")
  static <T> T cast(Object object) {
    return (T) object;
  }

  static IntConsumer shape(String name) {
    switch (name) {
      case "hashmap":
        return intoMap(new HashMap<>());
      case "linkedmap":
        return intoMap(new LinkedHashMap<>());
      case "treemap":
        return intoMap(new TreeMap<>());
      case "list":
        return intoQueue(new LinkedList<>());
      case "queue":
        return intoQueue(new ConcurrentLinkedQueue<>());
      case "deque":
        return intoQueue(new LinkedBlockingDeque<>());
      case "classes":
        LEAK = new ArrayList<Object>();
        return i -> Hoard.<List<Object>>cast(LEAK).add(Forge.instance(Forge.define("Made" + i, "field"), null));
      case "parents":
        LEAK = new ArrayList<Order>();
        return Hoard::addOrder;
      default:
        throw new IllegalArgumentException("unknown shape: " + name);
    }
  }

  static void add(IntConsumer leak, long records) {
    for (long left = records; left > 0; left--) leak.accept(added++);
  }

  /** In a few steps, each of which learns the size of a record from a collection. */
  static void fill(IntConsumer leak, double percent) {
    Runtime runtime = Runtime.getRuntime();
    double wanted = runtime.maxMemory() * percent / 100;
    add(leak, 200_000);
    for (double part : new double[] {0.7, 1}) {
      System.gc();
      long used = runtime.totalMemory() - runtime.freeMemory();
      add(leak, (long) ((wanted * part - used) * added / used));
    }
    System.gc();
  }

  static String answer(IntConsumer leak, String line) {
    if (line.isEmpty()) return Console.takeLongestStall();
    if (line.startsWith("add ")) {
      add(leak, Long.parseLong(line.substring(4)));
    } else if (line.equals("go")) {
      // The last few percent would take the collector minutes.
      fill(leak, 92);
      sink = new long[(int) (Runtime.getRuntime().maxMemory() / 8 / 5)];
    } else {
      fill(leak, Double.parseDouble(line));
    }
    return "done";
  }

  public static void main(String[] args) throws Exception {
    IntConsumer leak = shape(args[0]);
    if (args.length > 1) {
      DeepWork.start(20, 50);
      Busy.repeat("traffic", 2, () -> {
        for (int i = 0; i < 200; i++) sink = new byte[200];
      });
    }
    Console.watchStalls();
    Console.serve(line -> answer(leak, line));
  }
}
