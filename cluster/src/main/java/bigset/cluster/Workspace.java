package bigset.cluster;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;

/** A local directory that the JVM shares with its workers. */
final class Workspace implements Closeable {
  final Path directory;

  Workspace(Configuration conf) throws IOException {
    Path parent = Paths.get(conf.get(Settings.TEMP_DIR, System.getProperty("java.io.tmpdir")));
    directory = Files.createTempDirectory(parent, "bigset-").toAbsolutePath();
    Files.writeString(file("arguments"), conf.getRaw(Settings.ARGUMENTS));
    Files.writeString(file("plan"), conf.get(Settings.PLAN, ""));
  }

  Path file(String name) {
    return directory.resolve(name);
  }

  @Override
  public void close() {
    FileUtil.fullyDelete(directory.toFile());
  }
}
