import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Publishes standard input once for each codec, in a transaction. Arguments: broker, topic, codecs. */
public class Publish {
    public static void main(String[] args) throws Exception {
        String value = new String(System.in.readAllBytes(), "UTF-8");
        for (int i = 2; i < args.length; i++) {
            Map<String, Object> options =
                Map.of("bootstrap.servers", args[0], "compression.type", args[i], "transactional.id", "java");
            try (var producer = new KafkaProducer<>(options, new StringSerializer(), new StringSerializer())) {
                producer.initTransactions();
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(args[1], args[i], value));
                producer.commitTransaction();
            }
        }
    }
}
