<!-- flagged: templates.html-binding -->
<p>{@html review.text}</p>
