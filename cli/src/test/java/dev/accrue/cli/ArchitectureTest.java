package dev.accrue.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.regex.Pattern;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final Pattern TEST_CODE =
      Pattern.compile(".*(/test-classes/|-tests\\.jar!|/test/dev/accrue/).*");

  private static JavaClasses product;

  @BeforeAll
  static void readClasses() {
    ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
    product =
        new ClassFileImporter()
            .withImportOption(location -> !location.matches(TEST_CODE))
            .importPackages("dev.accrue");
  }

  @Test
  void modulesDependOnlyOnThoseBelow() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("compiler")
        .definedBy("dev.accrue.compiler..")
        .layer("broker")
        .definedBy("dev.accrue.broker..")
        .layer("schemas")
        .definedBy("dev.accrue.schemas..")
        .layer("topology")
        .definedBy("dev.accrue.topology..")
        .layer("warehouse")
        .definedBy("dev.accrue.warehouse..")
        .layer("engine")
        .definedBy("dev.accrue.engine..")
        .layer("cli")
        .definedBy("dev.accrue.cli..")
        .whereLayer("compiler")
        .mayNotAccessAnyLayer()
        .whereLayer("broker")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("schemas")
        .mayOnlyAccessLayers("compiler")
        .whereLayer("topology")
        .mayOnlyAccessLayers("compiler", "schemas")
        .whereLayer("warehouse")
        .mayOnlyAccessLayers("compiler")
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .check(product);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.accrue.(**)").should().beFreeOfCycles().check(product);
  }

  @ParameterizedTest
  @CsvSource({
    "org.apache.kafka.., dev.accrue.broker dev.accrue.schemas.. dev.accrue.topology.. dev.accrue.engine..",
    "org.apache.kafka.streams.., dev.accrue.topology.. dev.accrue.engine..",
    "org.rocksdb.., dev.accrue.topology..",
    "kafka.., dev.accrue.broker",
    "java.sql.., dev.accrue.warehouse..",
    "org.duckdb.., dev.accrue.warehouse.duckdb",
    "org.postgresql.., dev.accrue.warehouse.postgres",
    "com.amazon.redshift.., dev.accrue.warehouse.redshift",
    "software.amazon.., dev.accrue.warehouse.redshift",
    "com.google.cloud.., dev.accrue.warehouse.bigquery..",
    "picocli.., dev.accrue.cli.command",
    "io.javalin.., dev.accrue.cli.web",
    "io.micrometer.., dev.accrue.cli.web"
  })
  void libraryIsSeenOnlyWhereItBelongs(String library, String users) {
    noClasses()
        .that(not(resideInAnyPackage(users.split(" ", -1))))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(product);
  }

  /**
   * An upgrade may change these without notice. EmbeddedBrokerTest, StoredHeadersTest and
   * FamilyStreamTest fail if it changes what the three classes rely on.
   */
  @Test
  void kafkasInternalsAreUsedByOneClassOfAModule() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.(EmbeddedBroker|StoredHeaders|StreamsStore)")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.kafka..internals..")
        .check(product);
  }

  /** A command may be running for another process, whose surroundings these don't describe. */
  @Test
  void onlyMainReadsTheProcessItself() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(Main.class)
        .should()
        .callMethod(System.class, "getenv")
        .orShould()
        .callMethod(System.class, "getenv", String.class)
        .orShould()
        .accessField(System.class, "out")
        .check(product);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(product.stream().map(JavaClass::getPackage).distinct())
        .hasSizeGreaterThan(10)
        .filteredOn(found -> !found.isAnnotatedWith(NullMarked.class))
        .isEmpty();
  }
}
