import java.lang.reflect.Field;

/** Answers each line with how many of its objects have an identity hash. For JDK 21 and 25, by their headers. */
public class Hashes {
  static final Object[] OBJECTS = new Object[100_000];

  static String countHashed() {
    try {
      Class<?> type = Class.forName("sun.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      java.lang.reflect.Method read = type.getMethod("getLong", Object.class, long.class);
      int hashed = 0;
      for (Object each : OBJECTS) {
        if (((Long) read.invoke(instance.get(null), each, 0L) >>> 11 & 0xfffffff) != 0) hashed++;
      }
      return String.valueOf(hashed);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  public static void main(String[] args) throws Exception {
    for (int i = 0; i < OBJECTS.length; i++) OBJECTS[i] = new Object();
    Console.serve(line -> countHashed());
  }
}
