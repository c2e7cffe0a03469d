import heapcensus.HeapCensus;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** A small hierarchy of classes. As a Java agent, it also redefines one of them a few times. */
public class Kinds {
    interface Closable {}
    interface Session extends Closable {}
    abstract static class Base implements Session { Object shared; }
    static class Plain extends Base {}
    static class Special extends Plain {}
    static class Other implements Closable {}

    static final List<Object> OPEN = new ArrayList<>();
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void main(String[] args) throws Exception {
        // Only a Plain and a Special together retain one of these arrays.
        for (int i = 0; i < 100; i++) {
            Base plain = new Plain();
            Base special = new Special();
            plain.shared = special.shared = new byte[1000];
            OPEN.add(plain);
            OPEN.add(special);
        }
        OPEN.add(new Other());
        for (int i = 0; i < 5 && instrumentation != null; i++) {
            byte[] code = Files.readAllBytes(Paths.get(Other.class.getResource("Kinds$Other.class").toURI()));
            instrumentation.redefineClasses(new ClassDefinition(Other.class, code));
        }
        Console.serve(line -> HeapCensus.count(Closable.class) + " " + HeapCensus.count(Base.class) + " "
                + HeapCensus.count(Plain.class) + " " + HeapCensus.instances(Session.class).size() + " "
                + (HeapCensus.retainedBytes(Session.class) > 100_000));
    }
}
