import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * Opens handles of a real native library, and never closes them. Arguments: "sqlite", "zstd" or "rocksdb", and the path
 * of the recording allocator. The line "keep" keeps them, and "drop" does not. Each answers with the bytes allocated.
 */
public class Libraries {
    static final List<Object> KEPT = new ArrayList<>();
    static Object rocks;

    static native long heldByThisThread();

    static Object sqlite() throws Exception {
        Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000)"
                    + " SELECT i, hex(zeroblob(100)) FROM n");
        }
        return connection;
    }

    static Object zstd() throws Exception {
        OutputStream out = (OutputStream) Class.forName("com.github.luben.zstd.ZstdOutputStreamNoFinalizer")
                .getConstructor(OutputStream.class).newInstance(new ByteArrayOutputStream());
        out.write(new byte[100_000]);
        return out;
    }

    static Object rocksdb() throws Exception {
        Class<?> type = Class.forName("org.rocksdb.RocksDB");
        if (rocks == null) {
            rocks = type.getMethod("open", String.class).invoke(null, "rocks");
            type.getMethod("put", byte[].class, byte[].class).invoke(rocks, new byte[8], new byte[8]);
        }
        return type.getMethod("newIterator").invoke(rocks);
    }

    static long open(String library, int count, boolean keeps) throws Exception {
        long before = heldByThisThread();
        for (int i = 0; i < count; i++) {
            Object handle = library.equals("sqlite") ? sqlite() : library.equals("zstd") ? zstd() : rocksdb();
            if (keeps) KEPT.add(handle);
        }
        return heldByThisThread() - before;
    }

    public static void main(String[] args) throws Exception {
        System.load(args[1]);
        int count = args[0].equals("rocksdb") ? 20_000 : 100;
        open(args[0], 1, true);
        Console.serve(line -> {
            try {
                long bytes = open(args[0], count, line.equals("keep"));
                System.gc();
                return Long.toString(bytes);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }
}
