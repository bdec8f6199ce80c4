<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Findling</ShortName>
  <Description>Search with Findling</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image width="16" height="16" type="image/svg+xml">{{ base }}static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ base }}search?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" method="get" template="{{ base }}api/suggest?format=opensearch&amp;q={searchTerms}"/>
</OpenSearchDescription>
