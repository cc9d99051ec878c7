package dev.accrue.topology.stream;

import dev.accrue.schemas.TopicList;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Where one generation runs.
 *
 * @param applicationId names the consumer group, and starts the names of the topics
 * @param reducers partitions of the state; fixed for the generation's life
 * @param kafka the user's client and Streams properties
 * @param stateDirectory may be shared, since each application has a directory within it
 * @param instanceId the same after a restart, and different from any other running process's
 * @param families how many applications this process runs; they share its cores and memory
 */
public record StreamSettings(
    String applicationId,
    String sourceTopic,
    int reducers,
    Map<String, Object> kafka,
    Path stateDirectory,
    String instanceId,
    int families) {
  static final String SHUFFLE = "shuffle";
  static final String STORE = "groups";

  public StreamSettings {
    kafka = Map.copyOf(kafka);
    families = Math.max(1, families);
  }

  public StreamSettings(
      String applicationId,
      String sourceTopic,
      int reducers,
      Map<String, Object> kafka,
      Path stateDirectory,
      String instanceId) {
    this(applicationId, sourceTopic, reducers, kafka, stateDirectory, instanceId, 1);
  }

  public StreamSettings withFamilies(int count) {
    return new StreamSettings(
        applicationId, sourceTopic, reducers, kafka, stateDirectory, instanceId, count);
  }

  public TopicList sourceTopics() {
    return TopicList.of(sourceTopic);
  }

  public String shuffleTopic() {
    return applicationId + "-" + SHUFFLE + "-repartition";
  }

  public String changelogTopic() {
    return applicationId + "-" + STORE + "-changelog";
  }

  public String changesTopic() {
    return applicationId + "-changes";
  }

  public List<String> ownTopics() {
    return List.of(shuffleTopic(), changelogTopic(), changesTopic());
  }

  /** Leaves out the Kafka properties, which may hold secrets. */
  @Override
  public String toString() {
    return applicationId;
  }
}
