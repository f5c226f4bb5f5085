<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:dyn="http://exslt.org/dynamic">
  <xsl:template match="item">
    <!-- flagged: xslt.unescaped -->
    <xsl:value-of select="description" disable-output-escaping="yes"/>
    <!-- safe: xslt.unescaped -->
    <xsl:text disable-output-escaping="yes">&amp;nbsp;</xsl:text>
    <!-- flagged: xslt.evaluate -->
    <xsl:value-of select="dyn:evaluate($filter)"/>
    <!-- safe: xslt.evaluate -->
    <xsl:value-of select="dyn:evaluate('title')"/>
  </xsl:template>
</xsl:stylesheet>
