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
  <artifactId>accrue-benchmarks</artifactId>
  <packaging>pom</packaging>
  <description>Accrue beside its peers. The default build only checks this code; use the run script.</description>

  <modules>
    <module>common</module>
    <module>flink</module>
    <module>driver</module>
  </modules>

  <properties>
    <flink.version>2.2.1</flink.version>
  </properties>

  <profiles>
    <profile>
      <!-- For the run script, which starts each job from a folder of jars. -->
      <id>benchmarks</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputDirectory>${project.basedir}/target/lib</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <configuration>
              <outputDirectory>${project.basedir}/target/lib</outputDirectory>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
