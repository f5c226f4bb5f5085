import javax.xml.parsers.*;

class BundledXml {
    Document readMenu() throws Exception {
        // safe: java.xml-entities
        DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
        return factory.newDocumentBuilder().parse(getClass().getResourceAsStream("/menu.xml"));
    }
}
