<?xml version="1.0" encoding="UTF-8"?>
<!-- RocksDB's jar again, with the libraries of one platform in place of fourteen. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 http://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>rocksdb</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>org.rocksdb:rocksdbjni</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>org/**</include>
          <include>librocksdbjni-${platform.rocksdb}*</include>
        </includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
