import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/** Fills the heap to the last bytes and stays so. Allocates nothing afterwards. */
public class FullHeap {
    static final class Link { Link next; }

    static Link chain;

    public static void main(String[] args) throws Exception {
        FileInputStream in = new FileInputStream(FileDescriptor.in);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] ready = {'r', 'e', 'a', 'd', 'y', '\n'};
        out.write(ready); // Links the native methods while there is room.
        in.read(ready, 5, 1);
        try {
            while (true) {
                Link link = new Link();
                link.next = chain;
                chain = link;
            }
        } catch (OutOfMemoryError full) {
            out.write(ready);
            in.read(ready);
        }
    }
}
