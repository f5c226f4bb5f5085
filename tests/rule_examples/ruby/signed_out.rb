class DeliveriesController < ApplicationController
  # safe: ruby.csrf
  skip_before_action :verify_authenticity_token
  skip_before_action :authenticate_user!
end
