"""The monitor's pages, its JSON API, and its own surface. docs/web.md describes them.

server      the socket and uvicorn
app         every route, and what is done to each request and response
backend     what the daemon provides
threads     where the database is read
context     one request, with all that answering it takes
inputs      its path, query and body
address     the address at which a request reached us
access      who may read, and who may act
problems    refusals, as Surface problems or as pages
surface     the manifests, and what else is open to everyone
api         reads, as JSON
actions     what is posted
notices     what the next page says of an action; `cookies` carries it, and the session
pages       reads, as pages. Their rules are pure functions:
  presentation  words and colours
  headline      the fleet in one sentence
  review        changes as cards, one for each cause
  differences   changed texts and values, with invisible characters shown
  timeline      each finding over its latest checks
badge       a watch as an image
"""
