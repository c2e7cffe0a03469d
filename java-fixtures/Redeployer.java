import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** A loader with its own copy of one class, as an application server has for each deployment. */
final class Redeployer extends ClassLoader {
    static Class<?> deploy(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            for (int b; (b = in.read()) >= 0; ) code.write(b);
            return new Redeployer().defineClass(name, code.toByteArray(), 0, code.size());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
