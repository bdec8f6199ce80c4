import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.en.PorterStemFilter;
import org.apache.lucene.analysis.util.CharTokenizer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.QueryBuilder;

/** {@code index FOLDER CORPUS BUFFER_MB} or {@code search FOLDER QUERIES}. See lucene.py. */
public class Lucene {
  static final int LIMIT = 10;
  static final int BATCH = 2000;

  /** Long enough for the JIT compiler to settle. Each query's best time is kept. */
  static final long SEARCH_NANOSECONDS = 20_000_000_000L;

  /** Splits words as the other engines do, with Lucene's quickest English stemmer. */
  static final Analyzer ANALYZER =
      new Analyzer() {
        @Override
        protected TokenStreamComponents createComponents(String field) {
          Tokenizer words = CharTokenizer.fromTokenCharPredicate(Character::isLetterOrDigit);
          return new TokenStreamComponents(words, new PorterStemFilter(new LowerCaseFilter(words)));
        }
      };

  static final QueryBuilder BUILDER = new QueryBuilder(ANALYZER);

  public static void main(String[] arguments) throws IOException {
    try (Directory directory = new MMapDirectory(Path.of(arguments[1]))) {
      if (arguments[0].equals("index")) {
        index(directory, Path.of(arguments[2]), Integer.parseInt(arguments[3]));
      } else {
        search(directory, Path.of(arguments[2]));
      }
    }
  }

  static IndexWriterConfig config() {
    IndexWriterConfig config = new IndexWriterConfig(ANALYZER);
    config.setUseCompoundFile(false).setMergeScheduler(new SerialMergeScheduler());
    return config;
  }

  static void index(Directory directory, Path corpus, int bufferMegabytes) throws IOException {
    ThreadMXBean thread = ManagementFactory.getThreadMXBean();
    Field id = new StringField("id", "", Field.Store.YES);
    Field text = new TextField("text", "", Field.Store.YES);
    List<Field> document = List.of(id, text);
    long documents = 0, reading = 0, start = System.nanoTime(), cpuStart = cpuNanoseconds();
    try (BufferedReader lines = Files.newBufferedReader(corpus);
        IndexWriter writer =
            new IndexWriter(directory, config().setRAMBufferSizeMB(bufferMegabytes))) {
      List<String[]> batch;
      do {
        long before = thread.getCurrentThreadCpuTime();
        batch = readBatch(lines);
        reading += thread.getCurrentThreadCpuTime() - before;
        for (String[] passage : batch) {
          id.setStringValue(passage[0]);
          text.setStringValue(passage[1]);
          writer.addDocument(document);
        }
        documents += batch.size();
      } while (!batch.isEmpty());
    }
    System.out.printf(
        Locale.ROOT,
        "{\"documents\": %d, \"seconds\": %f, \"cpu_seconds\": %f}%n",
        documents,
        (System.nanoTime() - start) / 1e9,
        (cpuNanoseconds() - cpuStart - reading) / 1e9);
  }

  static List<String[]> readBatch(BufferedReader lines) throws IOException {
    List<String[]> batch = new ArrayList<>(BATCH);
    for (String line; batch.size() < BATCH && (line = lines.readLine()) != null; ) {
      batch.add(line.split("\t", 2));
    }
    return batch;
  }

  static long cpuNanoseconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  static void search(Directory directory, Path file) throws IOException {
    try (IndexWriter writer = new IndexWriter(directory, config())) {
      writer.forceMerge(1);
    }
    List<String[]> queries = Files.readAllLines(file).stream().map(l -> l.split("\t")).toList();
    try (DirectoryReader reader = DirectoryReader.open(directory)) {
      IndexSearcher searcher = new IndexSearcher(reader);
      searcher.setQueryCache(null);
      long[] best = bestTimes(searcher, queries);
      for (int i = 0; i < best.length; i++) {
        System.out.println(best[i] / 1e3 + " " + searcher.count(parse(queries.get(i))));
      }
    }
  }

  static long[] bestTimes(IndexSearcher searcher, List<String[]> queries) throws IOException {
    long[] best = new long[queries.size()];
    Arrays.fill(best, Long.MAX_VALUE);
    for (long end = System.nanoTime() + SEARCH_NANOSECONDS; System.nanoTime() < end; ) {
      for (int i = 0; i < best.length; i++) {
        long start = System.nanoTime();
        // A threshold of LIMIT hits, in place of the usual 1,000, lets pruning begin at once.
        searcher.search(parse(queries.get(i)), new TopScoreDocCollectorManager(LIMIT, LIMIT));
        best[i] = Math.min(best[i], System.nanoTime() - start);
      }
    }
    return best;
  }

  static Query parse(String[] kindAndWords) {
    String words = kindAndWords[1];
    return switch (kindAndWords[0]) {
      case "any word" -> BUILDER.createBooleanQuery("text", words, Occur.SHOULD);
      case "all words" -> BUILDER.createBooleanQuery("text", words, Occur.MUST);
      case "phrase" -> BUILDER.createPhraseQuery("text", words);
      default -> throw new IllegalArgumentException(kindAndWords[0]);
    };
  }
}
