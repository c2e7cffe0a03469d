package heapcensus;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;

/** Links {@link Bridge}: to the agent if that is loaded, else to the library in the jar. */
final class NativeLibrary {
    private static final String NAME = "libheapcensus.so";

    private static boolean linked;

    private NativeLibrary() {}

    static synchronized void link() {
        if (linked) return;
        try {
            Bridge.probe();
        } catch (UnsatisfiedLinkError noAgent) {
            extractAndLoad();
        }
        linked = true;
    }

        private static boolean isOnMusl() {
        try {
            return new String(Files.readAllBytes(Paths.get("/proc/self/maps")), StandardCharsets.ISO_8859_1).contains("/ld-musl-");
        } catch (IOException noProc) {
            return false;
        }
    }

    private static void extractAndLoad() {
        String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch") + (isOnMusl() ? "-musl" : "");
        String temporary = System.getProperty("heapcensus.tmpdir", System.getProperty("java.io.tmpdir"));
        try (InputStream library = NativeLibrary.class.getResourceAsStream(platform + "/" + NAME)) {
            if (library == null) {
                throw new HeapCensusException("this jar has no library for " + platform
                        + "; build heapcensus there, and start the JVM with -agentpath", null);
            }
            // A new folder with a random name, that only we may enter: nobody can plant or swap the file.
            Path folder = Files.createTempDirectory(Paths.get(temporary), "heapcensus-",
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            File file = folder.resolve(NAME).toFile();
            try {
                Files.copy(library, file.toPath());
                System.load(file.getAbsolutePath());
            } finally {
                Files.deleteIfExists(file.toPath());
                Files.delete(folder);
            }
        } catch (IOException | UnsatisfiedLinkError failure) {
            throw new HeapCensusException("cannot load the library from " + temporary + ": " + failure
                    + "; point -Dheapcensus.tmpdir at a folder that is writable and not mounted noexec", failure);
        }
    }
}
