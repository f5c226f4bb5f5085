<%-- flagged: templates.request-value --%>
<p>${param.query}</p>
<%-- flagged: templates.request-value --%>
<p><%= request.getParameter("query") %></p>
<%-- safe: templates.request-value --%>
<p><c:out value="${param.query}"/> ${fn:escapeXml(param.query)}</p>
<%-- flagged: templates.java-raw --%>
<c:out value="${review.text}" escapeXml="false"/>
