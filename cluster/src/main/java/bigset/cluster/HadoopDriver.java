package bigset.cluster;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** {@code hadoop jar bigset-cluster.jar COMMAND ARGS...}. The mapper and the reducer are Hadoop's identities. */
public final class HadoopDriver extends Configured implements Tool {
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new HadoopDriver(), args));
  }

  @Override
  public int run(String[] args) {
    return Submission.run(args, new JobConf(getConf()), HadoopDriver::shuffle);
  }

  private static void shuffle(Job job, Path bundle) throws IOException, InterruptedException, ClassNotFoundException {
    Configuration conf = job.getConfiguration();
    job.setJarByClass(HadoopDriver.class);
    job.setPartitionerClass(ShardPartitioner.class);
    String jars = conf.get("tmpjars");
    conf.set("tmpjars", (jars == null ? "" : jars + ",") + bundle.toUri());
    // The local job runner does not expand the wildcard that would stand for these jars.
    conf.setBoolean(Job.USE_WILDCARD_FOR_LIBJARS, false);
    // Blocks are compressed already.
    conf.setBoolean(MRJobConfig.MAP_OUTPUT_COMPRESS, false);
    makeRoomForWorker(conf, TaskType.MAP, MRJobConfig.MAP_MEMORY_MB, MRJobConfig.MAP_JAVA_OPTS);
    makeRoomForWorker(conf, TaskType.REDUCE, MRJobConfig.REDUCE_MEMORY_MB, MRJobConfig.REDUCE_JAVA_OPTS);
    if (!job.waitForCompletion(!conf.getBoolean(Settings.QUIET, false))) {
      throw new IOException(job.getJobID() + " failed: " + job.getStatus().getFailureInfo());
    }
  }

  // The container grows by the worker's memory, and the heap stays as it was.
  private static void makeRoomForWorker(Configuration conf, TaskType type, String memoryKey, String optionsKey) {
    JobConf before = new JobConf(conf);
    conf.set(optionsKey, before.getTaskJavaOpts(type));
    conf.setInt(memoryKey, before.getMemoryRequired(type) + conf.getInt(Settings.WORKER_MEBIBYTES, 0));
  }
}
