import heapcensus.HeapCensus;

/** HotFrame, asked about through the Java API or through one of JVMTI's five heap iterators. */
public class ScalarReplaced {
    /** In test/jvm/heap_iterators.cc. */
    static native int iterate(String function, Class<?> type);

    static Object call(String line) {
        switch (line) {
            case "count": return HeapCensus.count(HotFrame.Wrapper.class);
            case "instances":
                return HeapCensus.instances(HotFrame.Wrapper.class).stream().filter(each -> each.payload != null).count();
            default:
                if (line.startsWith("count,")) return HeapCensus.run(line).trim();
                System.load(System.getProperty("iterators"));
                return iterate(line, HotFrame.Wrapper.class);
        }
    }

    public static void main(String[] args) throws Exception {
        HotFrame.start();
        Console.serve(line -> call(line).toString());
    }
}
