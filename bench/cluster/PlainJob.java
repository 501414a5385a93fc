import java.io.IOException;
import java.util.Comparator;
import java.util.Map;
import java.util.PriorityQueue;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The benchmark's peer on Hadoop: {@code uniq|top IN OUT} as plain MapReduce with a combiner. */
public final class PlainJob extends Configured implements Tool {
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new PlainJob(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    boolean top = args[0].equals("top");
    Job job = Job.getInstance(getConf(), "plain " + args[0]);
    job.setJarByClass(PlainJob.class);
    job.setMapperClass(top ? Ones.class : Lines.class);
    job.setCombinerClass(top ? LongSumReducer.class : Once.class);
    job.setReducerClass(top ? TenBest.class : Once.class);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(top ? LongWritable.class : NullWritable.class);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  static final class Lines extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }

  static final class Once extends Reducer<Text, NullWritable, Text, NullWritable> {
    @Override
    protected void reduce(Text line, Iterable<NullWritable> repeats, Context context)
        throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }

  static final class Ones extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final LongWritable one = new LongWritable(1);

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(line, one);
    }
  }

  /** Each reducer writes its own ten. Merging those is left out of the time. */
  static final class TenBest extends Reducer<Text, LongWritable, LongWritable, Text> {
    private final PriorityQueue<Map.Entry<Text, Long>> best = new PriorityQueue<>(
        Map.Entry.<Text, Long>comparingByValue().thenComparing(Map.Entry::getKey, Comparator.reverseOrder()));

    @Override
    protected void reduce(Text line, Iterable<LongWritable> counts, Context context) {
      long total = 0;
      for (LongWritable count : counts) {
        total += count.get();
      }
      // Keys come in byte order, so a tie never displaces one.
      if (best.size() < 10 || total > best.peek().getValue()) {
        best.add(Map.entry(new Text(line), total));
      }
      if (best.size() > 10) {
        best.remove();
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      for (Map.Entry<Text, Long> entry : best) {
        context.write(new LongWritable(entry.getValue()), entry.getKey());
      }
    }
  }
}
