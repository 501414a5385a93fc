package bigset.cluster;

import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.mapreduce.Partitioner;

/** Shard N goes to reducer N. */
public final class ShardPartitioner extends Partitioner<IntWritable, BytesWritable> {
  @Override
  public int getPartition(IntWritable shard, BytesWritable block, int reducers) {
    return shard.get();
  }
}
