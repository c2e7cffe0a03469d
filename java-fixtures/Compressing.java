import java.util.Random;
import java.util.zip.Deflater;

/**
 * A server that compresses its answers. One thread is nearly always in a JNI critical section, for which most collectors
 * must wait. Another keeps filling the heap with garbage, and the rest have optimised-away objects in their frames.
 */
public class Compressing {
    static volatile Object sink;

    static void compress() {
        byte[] input = new byte[4 << 20];
        byte[] output = new byte[5 << 20];
        new Random(1).nextBytes(input);
        Deflater deflater = new Deflater();
        while (true) {
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
        }
    }

    public static void main(String[] arguments) throws Exception {
        DeepWork.start(200, 10);
        Console.daemon("compress", Compressing::compress);
        Console.daemon("allocate", () -> {
            while (true) sink = new byte[1000];
        });
        Console.serve(line -> line);
    }
}
