<!-- safe: templates.html-binding -->
<p v-html="description"></p>
<script setup>
const description = DOMPurify.sanitize(album.description);
</script>
