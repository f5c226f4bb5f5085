import javax.xml.parsers.*;

class HardenedXml {
    void readXml(@RequestBody String xml) throws Exception {
        // safe: java.xml-entities
        DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
        factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        // safe: java.xml-from-request
        factory.newDocumentBuilder().parse(new InputSource(new StringReader(xml)));
    }
}
