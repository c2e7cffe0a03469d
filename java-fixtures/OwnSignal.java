import java.lang.reflect.Proxy;

/** An application that handles USR1 itself. It goes through reflection, since the API is not a standard one. */
public class OwnSignal {
    public static void main(String[] args) throws Exception {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object printer = Proxy.newProxyInstance(OwnSignal.class.getClassLoader(), new Class<?>[] {handler},
                (proxy, method, arguments) -> {
                    System.out.println("caught");
                    return null;
                });
        signal.getMethod("handle", signal, handler)
                .invoke(null, signal.getConstructor(String.class).newInstance("USR1"), printer);
        Console.serve(line -> line);
    }
}
