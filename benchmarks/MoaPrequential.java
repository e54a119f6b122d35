import com.yahoo.labs.samoa.instances.Instance;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import moa.classifiers.trees.HoeffdingTree;
import moa.core.Utils;
import moa.streams.ArffFileStream;

/**
 * Prints the CPU seconds of MOA's fastest test-then-train pass over an ARFF file, and how many rows
 * it got right. The rows are parsed beforehand, and the early passes warm the compiler up.
 */
public class MoaPrequential {
  public static void main(String[] arguments) {
    var stream = new ArffFileStream(arguments[0], -1);
    var rows = new ArrayList<Instance>();
    while (stream.hasMoreInstances()) rows.add(stream.nextInstance().getData());
    var clock = ManagementFactory.getThreadMXBean();
    long fastest = Long.MAX_VALUE;
    int right = 0;
    for (int pass = 0; pass < Integer.parseInt(arguments[1]); pass++) {
      var tree = new HoeffdingTree();
      tree.memoryEstimatePeriodOption.setValue(Integer.MAX_VALUE);
      tree.prepareForUse();
      tree.setModelContext(stream.getHeader());
      right = 0;
      long start = clock.getCurrentThreadCpuTime();
      for (Instance row : rows) {
        if (Utils.maxIndex(tree.getVotesForInstance(row)) == (int) row.classValue()) right++;
        tree.trainOnInstance(row);
      }
      fastest = Math.min(fastest, clock.getCurrentThreadCpuTime() - start);
    }
    System.out.println(fastest / 1e9 + " " + right);
  }
}
