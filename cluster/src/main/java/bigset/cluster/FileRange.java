package bigset.cluster;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;

/** A split, with the worker's own description of its file. It has the records that start in it. */
public final class FileRange extends FileSplit {
  private String file;

  public FileRange() {}

  FileRange(Path path, long start, long length, String[] hosts, String file) {
    super(path, start, length, hosts);
    this.file = file;
  }

  String describe() {
    return file + "\nrange " + getStart() + " " + (getStart() + getLength()) + "\n";
  }

  @Override
  public void write(DataOutput out) throws IOException {
    super.write(out);
    Text.writeString(out, file);
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    super.readFields(in);
    file = Text.readString(in);
  }
}
