package bigset.cluster;

/** The job's entries in the Hadoop configuration. */
final class Settings {
  // Set by the worker, from the command line.
  static final String OUTPUT = "bigset.output";
  static final String RANKS = "bigset.ranks";
  static final String REDUCERS = "bigset.reducers";
  static final String QUIET = "bigset.quiet";
  static final String TEMP_DIR = "bigset.temp.dir";
  static final String WORKER_MEBIBYTES = "bigset.worker.memory.mb";

  // Set by the driver.
  static final String ARGUMENTS = "bigset.arguments";
  static final String PLAN = "bigset.plan";
  static final String BUNDLE = "bigset.bundle";
  static final String FILE_LIST = "bigset.file.list";

  private Settings() {}
}
