import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import javax.tools.*;
import org.apache.commons.compress.compressors.bzip2.*;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.mozilla.javascript.Context;

/**
 * Programs NAME THREADS ROUNDS [TIMES] gives a real program the same work on each thread, and prints a checksum.
 * The file TIMES receives the nanoseconds of CPU time that the workers took for each round.
 */
public class Programs {
    static String words(Random random, int count) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++)
            text.append(Integer.toString(random.nextInt(1 + random.nextInt(5000)), 26)).append(' ');
        return text.toString();
    }

    static class Bzip2 implements Callable<Long> {
        final byte[] text = words(new Random(1), 100_000).getBytes();

        public Long call() throws IOException {
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream out = new BZip2CompressorOutputStream(packed)) {
                out.write(text);
            }
            byte[] unpacked = new BZip2CompressorInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
            return (long) packed.size() + Arrays.hashCode(unpacked);
        }
    }

    static class Rhino implements Callable<Long> {
        static final String SCRIPT = """
            function tree(depth) { return depth ? {left: tree(depth - 1), right: tree(depth - 1)} : null; }
            function size(node) { return node ? 1 + size(node.left) + size(node.right) : 0; }
            var sum = size(tree(13)), list = [];
            for (var i = 0; i < 6000; i++) list.push('w' + i * 7919 % 1009);
            list.sort(function (a, b) { return a < b ? -1 : a > b ? 1 : 0; });
            sum += JSON.parse(JSON.stringify(list)).join(' ').replace(/w(\\d)\\1/g, '$1').length;
            for (i = 0; i < 200; i++) try { list[i].missing(); } catch (error) { sum++; }
            sum""";
        final int optimization;

        Rhino(int optimization) {
            this.optimization = optimization;
        }

        public Long call() {
            try (Context context = Context.enter()) {
                context.setOptimizationLevel(optimization);
                return ((Number) context.evaluateString(context.initStandardObjects(), SCRIPT, "script", 1, null)).longValue();
            }
        }
    }

    static class H2 implements Callable<Long> {
        public Long call() throws SQLException {
            try (Connection database = DriverManager.getConnection("jdbc:h2:mem:")) {
                Statement statement = database.createStatement();
                statement.execute("create table item(id int primary key, kind int, name varchar); create index on item(kind)");
                PreparedStatement insert = database.prepareStatement("insert into item values(?1, mod(?1 * 31, 499), 'n' || ?1)");
                long sum = 0;
                for (int i = 0; i < 5020; i++) {
                    insert.setInt(1, i % 5000);
                    try {
                        insert.execute();
                    } catch (SQLIntegrityConstraintViolationException duplicate) {
                        sum++;
                    }
                }
                ResultSet rows = statement.executeQuery(
                    "select count(*), max(b.name) from item a join item b on a.kind = b.kind group by a.kind order by 2");
                while (rows.next())
                    sum = sum * 31 + rows.getLong(1);
                return sum;
            }
        }
    }

    static class Lucene implements Callable<Long> {
        final String[] texts = new String[1500];

        Lucene() {
            Random random = new Random(1);
            Arrays.setAll(texts, i -> words(random, 100));
        }

        public Long call() throws IOException {
            ByteBuffersDirectory directory = new ByteBuffersDirectory();
            IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer()).setMergeScheduler(new SerialMergeScheduler());
            try (IndexWriter writer = new IndexWriter(directory, config)) {
                for (String text : texts)
                    writer.addDocument(List.of(new TextField("text", text, Field.Store.YES)));
            }
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                long sum = 0;
                for (int i = 0; i < 400; i++)
                    sum += searcher.search(new PhraseQuery(20, "text", Integer.toString(i, 26), "1"), 10).totalHits.value;
                return sum;
            }
        }
    }

    /** Compiles this file, into memory. */
    static class Javac implements Callable<Long> {
        final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        final StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);

        public Long call() {
            ByteArrayOutputStream classes = new ByteArrayOutputStream();
            JavaFileManager inMemory = new ForwardingJavaFileManager<JavaFileManager>(files) {
                public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                    return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
                        public OutputStream openOutputStream() {
                            return classes;
                        }
                    };
                }
            };
            if (!compiler.getTask(null, inMemory, null, List.of("-proc:none"), null, files.getJavaFileObjects(System.getProperty("source"))).call())
                throw new AssertionError("the source did not compile");
            return (long) classes.size();
        }
    }

    static Callable<Long> program(String name) {
        return switch (name) {
            case "bzip2" -> new Bzip2();
            case "rhino" -> new Rhino(-1);
            case "rhino-compiled" -> new Rhino(9);
            case "h2" -> new H2();
            case "lucene" -> new Lucene();
            case "javac" -> new Javac();
            default -> throw new IllegalArgumentException(name);
        };
    }

    record Round(long checksum, long nanoseconds) {}

    static Callable<Round> timed(Callable<Long> program) {
        return () -> {
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(), checksum = program.call();
            return new Round(checksum, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
        };
    }

    public static void main(String[] arguments) throws Exception {
        int threads = Integer.parseInt(arguments[1]), rounds = Integer.parseInt(arguments[2]);
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        List<Callable<Round>> workers = new ArrayList<>();
        List<String> times = new ArrayList<>();
        long checksum = 0;

        while (workers.size() < threads)
            workers.add(timed(program(arguments[0])));
        try {
            while (times.size() < rounds) {
                long nanoseconds = 0;
                for (Future<Round> round : pool.invokeAll(workers)) {
                    checksum += round.get().checksum();
                    nanoseconds += round.get().nanoseconds();
                }
                times.add(Long.toString(nanoseconds));
            }
        } finally {
            pool.shutdown();
        }
        System.out.println(checksum);
        if (arguments.length > 3)
            Files.write(Path.of(arguments[3]), times);
    }
}
