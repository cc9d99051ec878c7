<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.accrue</groupId>
    <artifactId>accrue</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>accrue-schemas</artifactId>
  <description>Turns Avro, Protobuf and JSON events into column batches, and speaks the schema registry's protocol.</description>

  <dependencies>
    <dependency>
      <groupId>dev.accrue</groupId>
      <artifactId>accrue-model-compiler</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
    </dependency>
    <dependency>
      <!-- google/type/*.proto, which registries take as known. -->
      <groupId>com.google.api.grpc</groupId>
      <artifactId>proto-google-common-protos</artifactId>
    </dependency>
    <dependency>
      <!-- Reads .proto text, which protobuf-java can't. -->
      <groupId>com.squareup.wire</groupId>
      <artifactId>wire-schema-jvm</artifactId>
      <version>7.2.2</version>
      <exclusions>
        <exclusion>
          <groupId>com.squareup</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.failsafe</groupId>
      <artifactId>failsafe</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.accrue</groupId>
      <artifactId>accrue-model-compiler</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.accrue</groupId>
      <artifactId>accrue-broker</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
