package guests;

import java.net.URI;
import java.nio.file.*;

/** Loads and links, and so verifies, every class of the modules that it is given. Prints how many there were. */
public class LinkAll {
    public static void main(String[] modules) throws Exception {
        int count = 0;

        for (String module : modules) {
            Path root = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules", module);
            for (Path file : (Iterable<Path>) Files.walk(root)::iterator) {
                String name = root.relativize(file).toString().replace('/', '.');
                if (name.endsWith(".class") && !name.equals("module-info.class")) {
                    Class.forName(name.replaceAll("\\.class$", ""), false, ClassLoader.getSystemClassLoader()).getDeclaredConstructors();
                    count++;
                }
            }
        }
        System.out.println(count);
    }
}
