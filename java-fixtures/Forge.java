import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** A class loader that makes a class of any name, with one public Object field and no file behind it. */
final class Forge extends ClassLoader {
    private Forge() {}

    /** Defines the class in a new loader. */
    static Class<?> define(String name, String field) {
        try {
            byte[] bytes = classFile(name, field);
            return new Forge().defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static Object instance(Class<?> type, Object fieldValue) {
        try {
            Object made = type.getConstructor().newInstance();
            type.getFields()[0].set(made, fieldValue);
            return made;
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static byte[] classFile(String name, String field) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xCAFE, 0xBABE, 0, 52, 12);
        for (String text : new String[] {name, "java/lang/Object", field, "Ljava/lang/Object;", "<init>", "()V", "Code"}) {
            out.writeByte(1); // Constants 1 to 7.
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2}); // 8 and 9: this class and Object.
        out.write(new byte[] {12, 0, 5, 0, 6, 10, 0, 9, 0, 10}); // 10 and 11: Object's constructor.
        shorts(out, 0x21, 8, 9, 0); // Public, no interfaces.
        shorts(out, 1, 1, 3, 4, 0); // One field.
        shorts(out, 1, 1, 5, 6, 1, 7, 0, 17, 1, 1, 0, 5); // One constructor, with five bytes of code.
        out.write(new byte[] {0x2a, (byte) 0xb7, 0, 11, (byte) 0xb1}); // super(); return;
        shorts(out, 0, 0, 0);
        return bytes.toByteArray();
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }
}
