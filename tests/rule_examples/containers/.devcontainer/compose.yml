services:
  database:
    image: postgres
    ports:
      # safe: containers.published-database
      - 5432:5432
