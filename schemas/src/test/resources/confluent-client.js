// Usage: node confluent-client.js REGISTRY_URL write | read TOPIC FORMAT HEX
// Writes one order in each format and framing, or reads one, with Confluent's own serializers.
const from = (path) => require(`@confluentinc/schemaregistry/dist/${path}`);
const { SchemaRegistryClient } = from("schemaregistry-client");
const { SerdeType, HeaderSchemaIdSerializer } = from("serde/serde");
const { AvroSerializer, AvroDeserializer } = from("serde/avro");
const { JsonSerializer, JsonDeserializer } = from("serde/json");
const { ProtobufSerializer, ProtobufDeserializer } = from("serde/protobuf");
const { create, createFileRegistry, createMutableRegistry } = require("@bufbuild/protobuf");
const wkt = require("@bufbuild/protobuf/wkt");

const [url, action, ...rest] = process.argv.slice(2);
const client = new SchemaRegistryClient({ baseURLs: [url] });
const seen = new Date("2024-03-01T10:00:00.123Z");
const order = { id: 7, tags: ["a", "é"], price: { cents: -250 } };

function protoOrder() {
  const field = (name, number, type, more) => ({ name, jsonName: name, number, type, label: 1, ...more });
  const file = (proto) => create(wkt.FileDescriptorProtoSchema, { syntax: "proto3", ...proto });
  const money = file({ name: "js/money.proto", messageType: [{ name: "Money", field: [field("cents", 1, 18)] }] });
  const fields = [
    field("id", 1, 3),
    field("seen", 2, 11, { typeName: ".google.protobuf.Timestamp" }),
    field("tags", 3, 9, { label: 3 }),
    field("price", 4, 11, { typeName: ".Money" }),
  ];
  const root = file({
    name: "js/order.proto",
    dependency: ["google/protobuf/timestamp.proto", "js/money.proto"],
    messageType: [{ name: "First" }, { name: "Outer", nestedType: [{ name: "Other" }, { name: "Third" }, { name: "Order", field: fields }] }],
  });
  const files = createFileRegistry(root, (name) => (name === money.name ? money : wkt.file_google_protobuf_timestamp));
  const type = files.getMessage("Outer.Order");
  const message = create(type, { ...order, id: 7n, price: { cents: -250n }, seen: wkt.timestampFromDate(seen) });
  return { registry: createMutableRegistry(files), message };
}

async function write() {
  const money = { type: "record", name: "Money", fields: [{ name: "cents", type: "long" }] };
  const avro = [["id", "long"], ["seen", { type: "long", logicalType: "timestamp-millis" }], ["tags", { type: "array", items: "string" }], ["price", money]];
  await client.register("js-avro-value", {
    schemaType: "AVRO",
    schema: JSON.stringify({ type: "record", name: "Order", fields: avro.map(([name, type]) => ({ name, type })) }),
  });
  const properties = {
    id: { type: "integer" },
    seen: { type: "string", format: "date-time" },
    tags: { type: "array", items: { type: "string" } },
    price: { type: "object", properties: { cents: { type: "integer" } } },
  };
  await client.register("js-json-value", { schemaType: "JSON", schema: JSON.stringify({ type: "object", properties }) });
  const proto = protoOrder();
  for (const framing of [{}, { schemaIdSerializer: HeaderSchemaIdSerializer }]) {
    const latest = { useLatestVersion: true, ...framing };
    const cases = [
      ["js-avro", new AvroSerializer(client, SerdeType.VALUE, latest), { ...order, seen: seen.getTime() }],
      ["js-json", new JsonSerializer(client, SerdeType.VALUE, latest), { ...order, seen: seen.toISOString() }],
      ["js-protobuf", new ProtobufSerializer(client, SerdeType.VALUE, { autoRegisterSchemas: true, registry: proto.registry, ...framing }), proto.message],
    ];
    for (const [topic, serializer, event] of cases) {
      const headers = {};
      const value = await serializer.serialize(topic, event, headers);
      console.log([topic, value.toString("hex"), (headers.__value_schema_id ?? Buffer.alloc(0)).toString("hex")].join(" "));
    }
  }
}

async function read() {
  for (let i = 0; i < rest.length; i += 3) {
    const Deserializer = { AVRO: AvroDeserializer, JSON: JsonDeserializer, PROTOBUF: ProtobufDeserializer }[rest[i + 1]];
    const event = await new Deserializer(client, SerdeType.VALUE, {}).deserialize(rest[i], Buffer.from(rest[i + 2], "hex"));
    const millis = event.seen.seconds ? Number(event.seen.seconds) * 1000 + event.seen.nanos / 1e6 : event.seen;
    console.log([event.id, new Date(millis).toISOString(), event.tags, event.price.cents].join(" "));
  }
}

(action === "write" ? write() : read()).catch((error) => {
  console.error(error);
  process.exit(1);
});
