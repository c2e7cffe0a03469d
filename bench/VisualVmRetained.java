import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;

/** Prints a class's retained size in a heap dump, by VisualVM's heap library, then this JVM's peak memory in KiB. */
public class VisualVmRetained {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        System.out.println(heap.getJavaClassByName(args[1]).getRetainedSizeByClass());
        for (String line : java.nio.file.Files.readAllLines(java.nio.file.Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmHWM:")) System.out.println(line.replaceAll("\\D", ""));
        }
    }
}
