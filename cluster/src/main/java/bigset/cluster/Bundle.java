package bigset.cluster;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.UUID;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;

/** The worker, its loader and its shared libraries as a jar: the one thing that every engine ships to its tasks. */
final class Bundle {
  private static final String PROGRAM = "bigset";
  private static final String LOADER = "loader";

  private Bundle() {}

  /** Each of {@code files} is a name in the bundle and a local path. */
  static Path pack(List<String[]> files, Workspace workspace, Configuration conf) throws IOException {
    String id = "bigset-" + UUID.randomUUID();
    StringBuilder contents = new StringBuilder(id);
    Path jar = workspace.file(id + ".jar");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (String[] file : files) {
        zip.putNextEntry(new ZipEntry(id + "/" + file[0]));
        Files.copy(Paths.get(file[1]), zip);
        contents.append('/').append(file[0]);
      }
    }
    conf.set(Settings.BUNDLE, contents.toString());
    return jar;
  }

  /** Returns the command that starts the worker, with nothing from this node. */
  static List<String> unpack(Workspace workspace, Configuration conf) throws IOException {
    List<String> contents = List.of(conf.get(Settings.BUNDLE).split("/"));
    Path directory = Files.createDirectory(workspace.file("bundle"));
    for (String name : contents.subList(1, contents.size())) {
      String resource = contents.get(0) + "/" + name;
      try (InputStream in = Thread.currentThread().getContextClassLoader().getResourceAsStream(resource)) {
        if (in == null) {
          throw new IOException(resource + " did not reach this task's class path");
        }
        Files.copy(in, directory.resolve(name));
      }
    }
    Path loader = directory.resolve(LOADER);
    Files.setPosixFilePermissions(loader, PosixFilePermissions.fromString("rwx------"));
    return List.of(loader.toString(), "--library-path", directory.toString(), directory.resolve(PROGRAM).toString());
  }
}
